"""Texts whose entities are marked in them or beside them: XML, ENAMEX, PubTator and brat."""
