# The gate and the cluster services. It has no torch and no video decoder.
FROM python:3.11-slim
COPY pyproject.toml constraints.txt README.md LICENSE NOTICE /source/
COPY clients/python /source/clients/python
COPY services /source/services
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source && rm -r /source \
    && useradd --create-home posewire && install --directory --owner posewire /home/posewire/data
USER posewire
WORKDIR /home/posewire/data
# Compiles the kernels into the user's cache, so that a service does not wait for them.
RUN posewire demo --fast --seconds 1 --listen :0 && rm posewire.db*
ENTRYPOINT ["posewire"]
