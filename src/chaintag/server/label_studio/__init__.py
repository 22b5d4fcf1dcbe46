"""The protocol of a Label Studio ML backend. Of what a request names, nothing is ever fetched."""
