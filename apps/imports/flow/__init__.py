"""Upload, preview, confirm: the one way in for every kind of file.

`receiving` has a worker turn the files into a draft, `pages` draws its preview, and `confirming` has a worker store it.
What is particular to a kind of file is in its `FileKind`.
"""

from apps.imports.flow.drafts import answering, changing, load_sheets
from apps.imports.flow.kinds import File, FileKind, file_kind
from apps.imports.flow.pages import with_draft
from apps.imports.flow.receiving import receive_files

__all__ = ["File", "FileKind", "answering", "changing", "file_kind", "load_sheets", "receive_files", "with_draft"]
