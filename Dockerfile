# saltgate alone, not as root. Without a command it runs the demo, whose passwords are public:
# publish its port on loopback only, as docker-compose.yml does.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /saltgate ./cmd/saltgate && mkdir /data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /saltgate /saltgate
# A volume that is mounted here takes the folder's owner.
COPY --from=build --chown=65532:65532 /data /var/lib/saltgate
USER 65532:65532
EXPOSE 8000
ENTRYPOINT ["/saltgate"]
CMD ["demo", "--container", "--listen", "0.0.0.0:8000"]
