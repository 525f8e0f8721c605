"""The pods' network: addresses, names, Services, and the ways in and out."""
