role: {{ grains.get('role', 'none') }}
