"""What keeps threads and jobs going: heartbeats, the sweep and errands."""
