"""What plays Chase the Ace, and what scores it.

`__init__.pyi` lists the public names. Each is imported on first use, because torch takes seconds to load.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
