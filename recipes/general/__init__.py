"""The recipe of `general_en_fr` and `general_fr_en`."""
