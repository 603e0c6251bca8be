"""Getting the text out of documents and archives."""
