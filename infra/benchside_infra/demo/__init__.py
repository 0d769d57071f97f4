"""Public data to try Benchside on. Each module's `install` is all or nothing, and quick once it is done."""
