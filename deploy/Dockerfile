# From the repository's root: docker build --file deploy/Dockerfile --tag polyarm .
FROM python:3.13-slim
WORKDIR /source
COPY requirements.txt .
RUN pip install --no-cache-dir --requirement requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY migrations migrations
COPY static static
COPY templates templates
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home polyarm \
    && install --directory --owner polyarm --mode 700 /data

USER polyarm
WORKDIR /home/polyarm
ENV POLYARM_DATA=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["polyarm", "serve", "--host", "0.0.0.0"]
