"""Whether mypyc compiled the hot modules. Where a loop competes with a library, that picks one."""

from typing import Final

COMPILED: Final = not __file__.endswith((".py", ".pyc"))
