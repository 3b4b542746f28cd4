"""Training and evaluation: `filterd-train`. The daemon never imports this."""
