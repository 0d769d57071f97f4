"""What the agent proposes to the local reader, from manifests, sample sheets and attached files alone."""
