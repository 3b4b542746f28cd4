"""The SMTP proxy: aiosmtpd in, our own client out."""
