"""SpamAssassin's spamd protocol, for spamc, Exim and spamass-milter."""
