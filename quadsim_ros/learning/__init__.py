"""The tasks behind the Gymnasium environments. It needs no Gymnasium, as no kernel may."""
