from fieldcraft.jit.decorators import prefetch as prefetch
