from . import baselines as baselines
from . import callbacks as callbacks
from . import datasets as datasets
from . import documents as documents
from . import layers as layers
from . import models as models
from . import optimizers as optimizers
from . import plots as plots
from . import prose as prose
from . import runtime as runtime
from . import search as search
from . import testing as testing
from . import text as text
from .baselines.mixture import Mixture as Mixture
from .corpora import CorpusError as CorpusError
from .corpora import ParallelCorpus as ParallelCorpus
from .corpora import TextCorpus as TextCorpus
from .documents import read_parallel as read_parallel
from .documents import read_text as read_text
from .documents import translate_file as translate_file
from .evaluation.comparison import compare as compare
from .evaluation.scores import bleu_by_length as bleu_by_length
from .evaluation.scores import evaluate as evaluate
from .evaluation.scores import permuted_perplexity as permuted_perplexity
from .prose.results import Translation as Translation
from .prose.results import TranslationWarning as TranslationWarning
from .rescoring.nbest import read_nbest as read_nbest
from .rescoring.nbest import write_nbest as write_nbest
from .rescoring.rescorer import Rescorer as Rescorer
from .saving.zoo import presets as presets
from .tasks.ensemble import Ensemble as Ensemble
from .tasks.language_model import LanguageModel as LanguageModel
from .tasks.results import Alignment as Alignment
from .tasks.results import Candidate as Candidate
from .tasks.translator import Translator as Translator

__version__: str
__all__: list[str]
