"""Files of rows in, one record for each out, however long the file and whatever stops the run."""

from querylift.batch.resume import Output, resumable, resumable_parquet
from querylift.batch.rows import Record, Work, process, read_rows

__all__ = ["Output", "Record", "Work", "process", "read_rows", "resumable", "resumable_parquet"]
