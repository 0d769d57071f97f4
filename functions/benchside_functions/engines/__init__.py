"""The engines that run pipelines elsewhere, from a laptop or from AWS, and the choice between them."""
