site:
  name: shop.example.com
  port: 8080
shop:
  release: 2.14.0
