-- What a thread is about is in its checkpoints. A thread from before them gets it from its last calls.
DROP TABLE atlas_focus;
