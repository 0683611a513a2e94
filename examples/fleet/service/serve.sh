set -x
echo "Listening on port 8080"
