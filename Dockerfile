FROM python:3.12-slim

COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.txt /source \
    && useradd --create-home --uid 10001 nangkhieu \
    && install --directory --owner nangkhieu --mode 700 /data

ENV NANGKHIEU_DATA=/data NUMBA_CACHE_DIR=/data/compiled
USER nangkhieu
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["nangkhieu", "serve", "--host", "0.0.0.0"]
