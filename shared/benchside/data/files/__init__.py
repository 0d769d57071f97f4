"""Results as files: exports, workbooks and pictures of charts."""
