# Plain blocking programs, run on kernel threads and on fibers.
