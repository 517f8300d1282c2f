# The master and the minions of docker-compose.yml's profile "salt", from the Salt Project's own packages.
FROM debian:12-slim
ARG SALT_VERSION=3008
ADD --chmod=644 https://packages.broadcom.com/artifactory/api/security/keypair/SaltProjectKey/public /etc/apt/keyrings/salt.asc
# The user salt gets the id of saltgate's image, as only the master's own user may use its sockets.
RUN groupadd --gid 65532 salt && useradd --uid 65532 --gid salt --home-dir /opt/saltstack/salt salt \
 && apt-get update && apt-get install -y --no-install-recommends ca-certificates \
 && echo 'deb [signed-by=/etc/apt/keyrings/salt.asc] https://packages.broadcom.com/artifactory/saltproject-deb stable main' >/etc/apt/sources.list.d/salt.list \
 && printf 'Package: salt-*\nPin: version %s.*\nPin-Priority: 1001\n' "$SALT_VERSION" >/etc/apt/preferences.d/salt \
 && apt-get update && apt-get install -y --no-install-recommends salt-master salt-minion procps \
 && rm -rf /var/lib/apt/lists/* \
 && install -d -o salt -g salt /var/lib/salt
