"""What is kept in Postgres."""
