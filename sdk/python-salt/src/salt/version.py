"""The release of Salt whose behaviour Saltern follows."""

__version_info__ = (3008, 2)
__version__ = ".".join(map(str, __version_info__))
