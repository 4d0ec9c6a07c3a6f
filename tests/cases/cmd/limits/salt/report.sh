echo changed=yes comment=$1
