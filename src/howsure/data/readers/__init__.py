"""One module per format, each giving named columns of lazy rows."""
