"""Certificates from root to server to gateway to device, as docs/certificates.md has them."""
