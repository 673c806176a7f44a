# The site's settings. Copy this file to /etc/whypend.yaml.

# The snapshot that whypend-snapshot.timer keeps fresh.
source: /var/lib/whypend/snapshot.zip

# If it is older than this, whypend asks the controller.
max_age: 3m

# No fix or plan names these partitions.
never_suggest: []
