"""A path, opened: its format, its family and its type.

`locating` says what a name stands for, and `reading` opens that as an `Input`. `which_format`
chooses among the `candidates` for a file's format, and `which_type` settles its message type.
"""
