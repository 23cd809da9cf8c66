FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /pawl ./cmd/pawl && mkdir /data

# It has the certificates that a model's endpoint needs, and no shell.
FROM gcr.io/distroless/static-debian13:nonroot
COPY --from=build /pawl /usr/local/bin/pawl
COPY --from=build --chown=nonroot:nonroot /data /data
ENV HOME=/data
VOLUME /data
EXPOSE 8700
ENTRYPOINT ["pawl"]
CMD ["serve", "--listen", "0.0.0.0:8700"]
