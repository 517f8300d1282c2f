# An image that runs the demo. Publish its port on loopback only, as docker-compose.yml does:
# the demo's passwords are public.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /saltgate ./cmd/saltgate

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /saltgate /saltgate
USER 65532:65532
EXPOSE 8000
ENTRYPOINT ["/saltgate"]
CMD ["demo", "--container", "--listen", "0.0.0.0:8000"]
