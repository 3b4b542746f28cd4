"""Speed and accuracy, measured beside the peers. The pages in docs/ have the figures."""
