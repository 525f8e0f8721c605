# docker build -t roadstead:0.1.0 .
FROM python:3.12-slim AS build
RUN pip install --no-cache-dir "uv>=0.8"
WORKDIR /source
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY src src
# Bytecode is compiled now, since nothing can be written later.
RUN UV_PROJECT_ENVIRONMENT=/opt/roadstead uv sync --frozen --no-dev --no-editable --compile-bytecode

FROM python:3.12-slim
COPY --from=build /opt/roadstead /opt/roadstead
ENV PATH=/opt/roadstead/bin:$PATH PYTHONUNBUFFERED=1
# A number, so that the kubelet can tell that it is not root. It writes only to /tmp.
USER 65532:65532
ENTRYPOINT ["roadstead"]
CMD ["run"]
