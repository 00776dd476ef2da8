"""The models that started neural machine translation, for Keras 3.

    import kerasmt

    train, validation = kerasmt.read_parallel("train.en", "train.fr").split(1000)
    translator = kerasmt.Translator.from_corpus(train)
    translator.fit(train, validation_data=validation, minutes=10)
    translator.translate("The patient is sick.")

`__init__.pyi` lists the names. They load on first use, because Keras takes seconds to import.
"""

import lazy_loader

from kerasmt import models
from kerasmt._support import registry, startup
from kerasmt._support.version import __version__ as __version__

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = startup.loading()(_load)

startup.prepare()
registry.hold_places(registry.STORED_CLASSES | dict.fromkeys(models.MODULES, "models"))
