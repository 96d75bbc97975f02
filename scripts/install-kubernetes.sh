#!/bin/bash
# Prints the folder of Kubernetes's programs and etcd, which come from conda-forge into
# ~/.cache/smolder/kubernetes the first time.
set -euo pipefail

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/smolder/kubernetes
if [[ ! -x $prefix/bin/kube-apiserver ]]; then
	if ! command -v micromamba >/dev/null; then
		echo "error: Kubernetes is missing, and so is micromamba, which would fetch it" >&2
		echo " hint: install micromamba" >&2
		exit 1
	fi
	echo "Installing Kubernetes from conda-forge into $prefix" >&2
	micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge \
		kubernetes-{server,client,node}=1.34 etcd >&2
fi
echo "$prefix/bin"
