user: {{ grains['id']] }}
