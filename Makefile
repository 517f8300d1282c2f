.PHONY: generate
generate: ## Write the OpenAPI document and the Go client
	go generate ./openapi
