# The compute image: Batch runs jobs in it, and Lambda the `compute` function. `sam build` builds it.
FROM amazon/aws-lambda-python:3.13

WORKDIR /opt/source
COPY requirements requirements
COPY pyproject.toml README.md ./
RUN pip install --no-cache-dir --require-hashes -r requirements/uv.txt \
 && uv pip install --system --no-cache --compile-bytecode --require-hashes \
      --constraints requirements/dev.txt --build-constraints requirements/build.txt \
      --requirements pyproject.toml --extra aws --extra worker --extra compute

COPY shared shared
COPY agents agents
COPY functions functions
COPY infra infra
RUN uv pip install --system --no-cache --compile-bytecode --no-deps --build-constraints requirements/build.txt .

ENV BENCHSIDE_CACHE=/opt/cache
RUN python -c "from benchside_functions.compute import embedder; embedder().warm()" && chmod -R a+rX /opt/cache

ENV HF_HUB_OFFLINE=1 HOME=/tmp
WORKDIR /var/task
USER 1000
# Batch cannot replace an entry point, so there is none, and template.yaml gives Lambda its own.
ENTRYPOINT []
