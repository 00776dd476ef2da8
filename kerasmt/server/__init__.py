"""An HTTP server that speaks LibreTranslate's API, with a page. It needs no TensorFlow.

kerasmt.server.serve([kerasmt.runtime.load("general_en_fr")], port=5000)
"""

from kerasmt.server.running import serve

__all__ = ["serve"]
