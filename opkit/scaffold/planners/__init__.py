"""One module for each kind of kernel: `complete` fills a blueprint in, and `plan` feeds its template."""
