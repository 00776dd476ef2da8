"""Tasks join a backbone to a preprocessor, and do all the rest once for every backbone."""

from kerasmt._support import startup

startup.import_text_stack()
