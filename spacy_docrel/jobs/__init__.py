"""Running a pipeline over a corpus: in batches, on many cores or machines, and resumably."""
