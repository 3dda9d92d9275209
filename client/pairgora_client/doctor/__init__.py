"""The checks behind `pairgora doctor`: of the site, of each client, and of its hook."""
