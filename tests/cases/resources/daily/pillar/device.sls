label: {{ grains.id }} has {{ grains.get('dummy_grain_1') }}
