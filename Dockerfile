FROM python:3.14-slim

RUN --mount=type=bind,target=/source,rw pip install --no-cache-dir /source
RUN useradd --create-home kinpath && install -d -o kinpath -m 700 /home/kinpath/catalogue /home/kinpath/.cache

USER kinpath
WORKDIR /home/kinpath
ENV KINPATH_HOME=/home/kinpath/catalogue
ENTRYPOINT ["kinpath"]
CMD ["demo"]
