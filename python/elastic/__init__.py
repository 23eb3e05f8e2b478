"""Controls how CUDA streams share the GPU, in a process that preloads libelastic:

LD_PRELOAD=$(python -m elastic --library) python app.py
"""

from importlib.metadata import version as _version

from ._handles import StreamLike
from ._library import ElasticError, NotPreloadedError, is_preloaded, library_version
from ._paths import library_path, prefix
from ._ray import ray_options
from ._streams import ShareMissedWarning, StreamInfo, describe, set_class, set_latency, set_share, set_weight, share

__version__ = _version("libelastic")

__all__ = [
    "ElasticError",
    "NotPreloadedError",
    "ShareMissedWarning",
    "StreamInfo",
    "StreamLike",
    "describe",
    "is_preloaded",
    "library_path",
    "library_version",
    "prefix",
    "ray_options",
    "set_class",
    "set_latency",
    "set_share",
    "set_weight",
    "share",
]
